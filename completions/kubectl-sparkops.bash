# shellcheck shell=bash
_kubectl_sparkops() {
  local line=${COMP_LINE:0:COMP_POINT} words candidate
  read -ra words <<<"$line"
  [[ $line == *' ' ]] && words+=('')
  # Bash replaces only what follows the last = or : of a word.
  local typed=${words[${#words[@]} - 1]}
  local kept=${typed%"${typed##*[=:]}"}
  COMPREPLY=()
  while IFS=$'\t' read -r candidate _; do
    [[ $candidate == :0 ]] && compopt -o default 2>/dev/null
    [[ $candidate == :* ]] || COMPREPLY+=("${candidate#"$kept"}")
  done < <(kubectl-sparkops __complete "${words[@]:1}" 2>/dev/null)
}
complete -F _kubectl_sparkops kubectl-sparkops
