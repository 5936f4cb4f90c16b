# shellcheck shell=bash
# Completion of perfectd and perfectctl in bash. Commands and options are read from --help.

_perfectd_job_words() {
	case $1 in
	"") echo search factor pm1 prp ll divisors residues order ;;
	factor) echo bits= k= all again priority= ;;
	pm1) echo b1= b2= again priority= ;;
	prp) echo proof= cofactor iterations= again priority= ;;
	ll) echo iterations= shift= again priority= ;;
	divisors | residues) echo q= again priority= ;;
	order) echo again priority= ;;
	*) echo proof= again priority= ;;
	esac
}

_perfectd() {
	local current=$2 words=() candidates="" files="" i

	for ((i = 1; i < COMP_CWORD; i++)); do
		case ${COMP_WORDS[i]} in
		--config | --state-dir | --socket | --device | --backend | --file | --shard) ((++i)) ;;
		-*) ;;
		*) words+=("${COMP_WORDS[i]}") ;;
		esac
	done

	case $3 in
	--config | --socket | --file) files=default ;;
	--state-dir) files=dirnames ;;
	--device) candidates="auto gpu cpu" ;;
	--backend) candidates="auto fp64 integer gmp" ;;
	--shard) ;;
	*)
		if [[ $current == -* ]]; then
			candidates=$("$1" --help | grep -oE -- '--[a-z-]+')$' --help --version'
		else
			case ${words[0]:-} in
			"") candidates=$("$1" --help | sed -nE '4,/^$/s/^  ([a-z][a-z-]*).*/\1/p') ;;
			run | add) candidates=$(_perfectd_job_words "${words[1]:-}") ;;
			remove | retry | output) candidates=$("$1" list 2>/dev/null | grep -oE '^ *[0-9]+') ;;
			verify | import | report) files=default ;;
			backup) files=dirnames ;;
			esac
		fi
		;;
	esac

	mapfile -t COMPREPLY < <(compgen -W "$candidates" -- "$current" | sort -u)
	[ -z "$files" ] || compopt -o "$files"
	[[ ${COMPREPLY[*]} != *= ]] || compopt -o nospace
}

complete -F _perfectd perfectd perfectctl
