# shellcheck shell=sh disable=SC2154
# The task that runs this script sets $tree, $wanted and $check in the lines before it.
# Prints the entries of $tree that are not lines of $wanted and, unless $check is true, deletes them.
# A folder's line ends in a slash, so that a file is deleted when a folder of the same name is wanted.
set -e
[ -d "$tree" ] || exit 0
cd "$tree"
{ printf '%s\n' "$wanted" END; find . -type d -exec printf '%s/\n' {} + -o -print; } |
    awk '!listed { wanted[$0]; listed = $0 == "END"; next } /^\.\/./ && !($0 in wanted)' |
    while IFS= read -r entry; do
        printf '%s\n' "$entry"
        $check || rm -rf "$entry"
    done
