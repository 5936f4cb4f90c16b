#!/bin/bash
# Draws docs/speed.svg from the table of PRP in docs/performance.md. Needs gnuplot.
set -euo pipefail
cd "$(dirname "$0")/../docs"

gnuplot <<PLOT
\$rows << END
$(sed -n '/^| Exponent | Tests at a time/,/^$/p' performance.md | awk -F '|' '$2 + 0 > 0 { print $2 / 1e6, $4, $5 }')
END
set terminal svg size 680,380 font 'sans-serif,13' background 'white'
set output 'speed.svg'
set title 'PRP on an NVIDIA H100; lower is faster'
set xlabel 'Exponent, in millions'
set ylabel 'Microseconds an iteration'
set logscale xy
set xtics (1, 2, 5, 10, 20, 50, 100, 200, 400)
set ytics (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)
set grid linecolor 'gray70'
set key left top Left reverse
plot [1:450] [0.7:1000] \$rows using 1:3 with linespoints pointtype 5 linewidth 2 linecolor '#d55e00' title 'PRPLL', \
	'' using 1:2 with linespoints pointtype 7 linewidth 2 linecolor '#0072b2' title 'perfectd'
PLOT
