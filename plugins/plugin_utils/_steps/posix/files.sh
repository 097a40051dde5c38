# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
#
# The verbs that look at a destination and upload to it. Files arrive in a stage, which is a hidden folder beside their
# destination, and are renamed from there.
#
# Some variables are set by the other files, or by the command that starts the request.
# shellcheck shell=sh disable=SC2154
# In `A && B || C`, C is meant for a failure of either.
# shellcheck disable=SC2015

# Prints a line with the kind of what is at the path and, for a link, where it leads. Sets $_kind.
print_kind() { # PATH
    if [ -d "$1" ]; then _kind=folder
    elif [ ! -e "$1" ]; then _kind=missing
    elif [ ! -f "$1" ]; then _kind=special
    elif [ ! -r "$1" ]; then _kind=unreadable
    else _kind='file'
    fi
    if [ -h "$1" ]; then printf '%s %s\n' "$_kind" "$(readlink -f "$1")"; else echo "$_kind"; fi
}

# Sets $_root, and $_occupied if that holds anything. Replies with both, and with two lines for each folder above it, the
# nearest first: its path and its kind.
locate() { # PATH
    expand "$1"
    _root=${_path%/}
    reply && printf '%s' "$_path"
    _occupied=
    for _entry in "$_root"/.[!.]* "$_root"/..?* "$_root"/*; do
        if [ -e "$_entry" ] || [ -h "$_entry" ]; then _occupied=yes && break; fi
    done
    reply && printf '%s' "$_occupied"
    reply
    _path=$_root
    while _path=${_path%/*} && [ -n "$_path" ]; do
        printf '%s\n' "$_path"
        print_kind "$_path"
    done
}

# Replies with the kind of each path below $_root. Then, for the files among them: their long listing, their digests,
# and the paths of those that have the wanted owner and group.
inspect() { # OWNER GROUP NAME...
    _owner=$1 _group=$2 _files='' _listing='' _digests=''
    shift 2
    reply
    # Nothing is below what is missing or empty, but a folder that cannot be listed only looks empty.
    if [ -n "$1" ] && [ -z "$_occupied" ] && { [ -r "$_root" ] || [ ! -e "$_root" ]; }; then
        printf 'missing\n%.0s' "$@"
        set --
    fi
    for _name do
        _path=$_root$_name
        print_kind "${_path:-/}"
        [ "$_kind" != file ] || _files=$_files$_path$_newline
    done
    set -f
    IFS=$_newline
    # shellcheck disable=SC2086  # It is split into lines.
    set -- $_files
    unset IFS
    set +f
    if [ $# != 0 ]; then
        _listing=$(LC_ALL=C ls -ldnL "$@")$_newline
        if command -v sha256sum >/dev/null; then _digests=$(sha256sum "$@"); else _digests=$(cksum "$@"); fi
        _digests=$_digests$_newline
    fi
    reply && printf '%s' "$_listing"
    reply && printf '%s' "$_digests"
    reply
    [ $# = 0 ] || [ -z "$_owner$_group" ] ||
        find -H "$@" ${_owner:+-user "$_owner"} ${_group:+-group "$_group"} -print 2>/dev/null
}

read_file() { reply && cat "$1"; }

# A small upload comes with the request that inspects. Each of the next two verbs ends the request unless the case is a
# simple one, and otherwise enters the folder in which the stage is to be.

# The case is simple if nothing is at $_root, or an empty folder.
begin_early_folder() {
    [ ! -h "$_root" ] && [ -z "$_occupied" ] || finish
    if [ -e "$_root" ]; then
        # A folder that cannot be listed only looks empty.
        [ -r "$_root" ] && cd -P "$_root" 2>/dev/null || finish
        _inside_root=yes
    else
        cd -P "${_root%/*}/" 2>/dev/null || finish
        _inside_root=
    fi
}

# The case is simple if nothing is at $_root, or a small plain file whose digest differs.
begin_early_file() { # SHA256
    [ ! -h "$_root" ] && cd -P "${_root%/*}/" 2>/dev/null || finish
    [ -e "$_root" ] || return 0
    [ "$_kind" = file ] && [ -w "$_root" ] && [ ! -u "$_root" ] && [ ! -g "$_root" ] || finish
    _digest=${_digests%% *}
    [ ${#_digest} = 64 ] && [ "$_digest" != "$1" ] || finish
    # shellcheck disable=SC2086  # It is split into columns.
    set -- $_listing
    [ "$5" -le 1000000 ] || finish
}

end_early_folder() { # STAGED_FOLDER STAGED_ENTRY...
    if [ -n "$_inside_root" ]; then shift; else set -- "$1"; fi
    move_into . "$@"
}

# Gives the staged file the mode and owner of the one at $_root, if there is one.
inherit_permissions() { # PATH
    [ ! -e "$_root" ] || { cp -p "$_root" "$1" && true >"$1"; } 2>/dev/null || finish
}

# Each request of an upload starts with this. The stages in these folders are removed when the request ends.
use_stages() { # FOLDER...
    umask go-w
    export LC_ALL=C
    for _folder do _stages=$_stages${_folder%/}/$_newline; done
}

make_stages() { # PATH...
    try mkdir -m 700 "$@"
    for _stage do
        # What a power cut left behind is removed once it is a day old.
        set -- "${_stage%-*}"-*
        [ $# = 1 ] || find "$@" -prune -mtime +0 -exec rm -rf {} + 2>/dev/null
    done
}

remove_stages() {
    [ -n "$_stages" ] || return 0
    set -f --
    IFS=$_newline
    for _folder in $_stages; do
        set -- "$@" "$_folder.handoff-upload-$_token"
        [ $# -lt 200 ] || { rm -rf "$@"; shift $#; }
    done
    [ $# = 0 ] || rm -rf "$@"
    unset IFS _stages
    set +f
}

# Keeps the stages until the next request has come. Its command removes the folder that is made here.
# Replies with "streamed" if this machine reads a payload as it comes, without a temporary copy.
pass_stages_on() { # SECONDS
    try mkdir "$_base-waiting-$$"
    detach keep_stages "$1"
    _stages=
    reply
    case $_dd in *fullblock) printf streamed ;; esac
}

keep_stages() { await_removal "$_base-waiting-$$" "$1" || { remove_stages; rmdir "$_base-waiting-$$"; }; }

make_folders() { try mkdir -p "$@"; }
remove_empty_folders() { rmdir "$@" 2>/dev/null; }
set_mode() { try chmod "$@"; }
set_owner() { try chown "$@"; }
set_group() { try chgrp "$@"; }

keep_owner() { # UID GID PATH...: as far as this user may
    _owner=$1 _group=$2
    shift 2
    { chown "$_owner:$_group" "$@" || chgrp "$_group" "$@"; } 2>/dev/null
}

move_into() { # FOLDER PATH...
    _folder=$1
    shift
    mv -f "$@" "$_folder/" 2>/dev/null && return
    # Another upload may have made one of our new folders meanwhile.
    for _path do
        if [ -d "$_path" ] && [ -d "$_folder/${_path##*/}" ]; then
            (move_into "$_folder/${_path##*/}" "$_path"/.[!.]* "$_path"/..?* "$_path"/*) || exit
        elif [ -e "$_path" ]; then
            try mv -f "$_path" "$_folder/"
        fi
    done
    # A stage that was removed must not pass for one whose files were all moved.
    [ -d "${1%/*}" ] || fail "${1%/*} was removed during the upload."
}
