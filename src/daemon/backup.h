/* backup.h - sends a consistent copy of the state directory down a client's socket. The client writes the files, so
 * it chooses no path of ours. */
#pragma once
#include <systemd/sd-event.h>

#include "store/store.h"

/* Takes a snapshot, and leaves a child process to send it: for each file the line {"item": {"file", "bytes"}} and then
 * its bytes, and last {"ok": true}. -EBUSY while another backup is being sent. */
int backup_start(sd_event *event, struct store *store, int socket);
