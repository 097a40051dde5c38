# shellcheck shell=sh
# Copies $TREE without .git to tree/ in a private folder. Prints that folder, then the entries as prune.sh lists them.
set -e
[ -d "$TREE" ] || { echo "$TREE is not a folder. A relative path starts at $PWD." >&2; exit 1; }
copy=$(mktemp -d)
trap '[ $? = 0 ] || rm -rf "$copy"' EXIT
tar -chf "$copy/tree.tar" --exclude .git -C "$TREE" .
mkdir "$copy/tree"
cd "$copy/tree"
tar -xf ../tree.tar
chmod -R u+w .
echo "$copy"
find . -type d -exec printf '%s/\n' {} + -o -print
