# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
#
# The verbs that decide whether a step is due: markers, the lock of a marker, and the paths of `creates` and `removes`.
#
# Some variables are set by the other files, or by the command that starts the request.
# shellcheck shell=sh disable=SC2154
# In `A && B || C`, C is meant for a failure of either.
# shellcheck disable=SC2015

exists() { # PATTERN
    expand "$1"
    (
        IFS=
        for _match in "$_path" $_path; do [ ! -e "$_match" ] || exit 0; done
        exit 1
    )
}

stop_if_exists() { ! exists "$1" || stop exists "$1"; }
stop_unless_exists() { exists "$1" || stop absent "$1"; }

# Markers

keep_markers_in() { _markers=$1; }

find_marker() { # NAME: sets $_marker to its path
    _marker=${_markers:-${XDG_STATE_HOME:-$_home/.local/state}/handoff}/$1
    case $_marker in /*) ;; *) _marker=$_login_folder/$_marker ;; esac
}

make_marker_folder() { # NAME
    find_marker "$1"
    [ -d "${_marker%/*}" ] || (umask 077 && mkdir -p "${_marker%/*}")
    [ -w "${_marker%/*}" ]
}

# Sets $_text to the file's lines, joined. It is empty only if the file is.
read_joined() { # PATH
    _text=
    [ -s "$1" ] || return 0
    [ -r "$1" ] || fail "$1 cannot be read."
    while IFS= read -r _line || [ -n "$_line" ]; do _text=$_text$_line; done <"$1"
    _text=${_text:-damaged}
}

# Only the controller understands a marker. The request goes on if the marker is the one that it has already judged.
expect_marker() { # NAME TEXT
    find_marker "$1"
    read_joined "$_marker"
    [ "$_text" = "$2" ] || stop marker "$_text"
}

list_markers() { # KIND: replies with a line for each, of its name and its text
    find_marker "$1"
    reply
    for _file in "$_marker"/*; do
        read_joined "$_file"
        [ -z "$_text" ] || printf '%s %s\n' "$1/${_file##*/}" "$_text"
    done
}

prepare_marker() { # NAME
    make_marker_folder "$1" ||
        fail "The marker for 'once' cannot be kept in ${_marker%/*}. Set XDG_STATE_HOME in the task's environment to a lasting folder that $(id -un) can write."
}

offer_marker() { # NAME TEXT
    make_marker_folder "$1" || return
    (umask 077 && printf '%s\n' "$2" >"$_marker.$$") && mv -f "$_marker.$$" "$_marker" && return
    rm -f "$_marker.$$"
    return 1
}

write_marker() { offer_marker "$@" || fail "$_marker cannot be written. See whether the disk is full."; }

# The lock
#
# Each process that works on a step puts an empty file beside its marker: MARKER.lock.TOKEN.PID.BIRTH. A task has the
# lock if, after adding its file, it sees none of another task whose process lives. Two that come at the same moment
# both step back. No name is used twice, so anyone may remove the file of a dead process.

# Sets $_birth to a word that tells the process from an earlier one with its ID, before a reboot too.
find_birth() { # PID
    if [ -r /proc/self/stat ]; then
        { read -r _stat <"/proc/$1/stat"; } 2>/dev/null || return
        # After the name come the state and, as the twentieth field, the time of the start.
        # shellcheck disable=SC2086  # It is split into fields.
        set -- ${_stat##*) }
        { read -r _boot </proc/sys/kernel/random/boot_id; } 2>/dev/null
        _birth=${20}-$_boot
        [ "$1" != Z ]
    else
        kill -0 "$1" 2>/dev/null && _birth=$(LC_ALL=C TZ=UTC ps -o lstart= -p "$1" 2>/dev/null | tr -cd '0-9A-Za-z')
    fi
}

hold_lock() { # PID: sets $_held to its file
    [ -n "$_lock" ] || return 0
    find_birth "$1"
    _held=$_lock.$_token.$1.$_birth
    true >"$_held"
}

take_lock() { # NAME
    # If there is no place for the marker, prepare_marker says so, once the step is known to be due.
    make_marker_folder "$1" || return 0
    _lock=$_marker.lock
    hold_lock $$ || fail "$_held cannot be written. See whether the disk is full."
    # An earlier request of this task may have passed the lock on. Then it is the others who step back.
    set -- "$_lock.$_token".*
    [ $# -gt 1 ] || stop_if_locked
}

stop_if_locked() {
    for _other in "$_lock".*; do
        _holder=${_other#"$_lock".}
        [ "${_holder%%.*}" != "$_token" ] && [ "$_holder" != '*' ] || continue
        _holder=${_holder#*.}
        if find_birth "${_holder%%.*}" && [ "$_birth" = "${_holder#*.}" ]; then stop locked "${_holder%%.*}"; fi
        # Look again, since that process may have passed the lock on just before it ended.
        try rm -f "$_other"
        stop_if_locked
        return
    done
}

release_lock() {
    [ -z "$_lock" ] || rm -f "$_lock.$_token".*
    _lock=
}

# Keeps the lock until the request with the task's next script has come.
pass_lock_on() { # SECONDS
    detach keep_lock "$1"
    _lock=
}

keep_lock() { await_removal "$_held" "$1" || rm -f "$_held"; }
