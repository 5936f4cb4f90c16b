#!/bin/bash
CASES=a_hundred_kills_on_the_device exec "$(dirname "$0")/durability.sh"
