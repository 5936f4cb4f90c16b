#!/bin/bash
# Presses Tab in real shells, which run on a terminal that zsh makes.
# shellcheck source=../service/lib.sh
. "$(dirname "$0")/../service/lib.sh"

# complete_in SHELL LINE...: prints each line as Tab leaves it.
complete_in() {
	local setup="PS1=; . $abs_top_srcdir/completion/perfectd.bash" shell="bash --norc"
	if [ "$1" == zsh ]; then
		shell="zsh -f"
		setup="PS1=; bindkey -e; fpath=($abs_top_srcdir/completion \$fpath); autoload compinit; compinit -u -D"
	fi
	# shellcheck disable=SC2016 # zsh's own variables
	TERM=dumb timeout 200 zsh -fc 'zmodload zsh/zpty; zpty shell $1; zpty -w shell $2
		for line in $@[3,-1]; do zpty -w shell $line$'\''\t\C-a'\''">>lines echo "; done
		zpty -w shell exit; zpty -r shell >/dev/null' - "$shell" "$setup" "${@:2}" || true
	cat lines
}

assert_completes() {
	echo 'backend = "gmp";' >perfectd.conf
	start_daemon
	perfectctl add ll 127 >/dev/null
	assert_eq "perfectctl status
perfectctl --socket x import perfectd.conf
perfectctl remove 1
perfectctl add --wait
perfectd check-store
perfectd --backend integer
perfectd --json run factor
perfectd run --shard 0/2 factor 127 bits=" "$(complete_in "$1" "perfectctl stat" "perfectctl --socket x import perfectd.c" \
		"perfectctl remove " "perfectctl add --wai" "perfectd che" "perfectd --backend i" "perfectd --json run fa" \
		"perfectd run --shard 0/2 factor 127 bi")"
	stop_daemon
}

bash_completes() { assert_completes bash; }
zsh_completes() { assert_completes zsh; }

zsh_knows_every_option() {
	local option
	for option in $({ perfectd --help && perfectctl --help; } | grep -oE -- '--[a-z-]+'); do
		assert_in "$option" "$(cat "$abs_top_srcdir/completion/_perfectd")"
	done
}

run_cases bash_completes zsh_completes zsh_knows_every_option
