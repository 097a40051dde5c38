# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
#
# What we ask of a POSIX machine; verbs.ps1 has the same verbs for Windows. A request is this file and a list of calls.
# It starts with $_work (a private folder), $_token (which frames replies) and the payload open on descriptor 3.
# Variables start with an underscore so that none is mistaken for part of a script's environment.

_home=$HOME

reply() { printf '\n%s %s\n' "$_token" "${1:-reply}"; }
finish() { reply end; }
fail() { reply error; printf '%s' "$1"; exit 1; }
try() { _said=$("$@" 2>&1) || fail "$_said"; }

# Sets $_path to the absolute form of a path that a user wrote.
expand() {
    _first=${1%%/*}
    case $_first in
        '') _path=$1 ;;
        '~' | '$HOME' | '${HOME}') _path=$_home${1#"$_first"} ;;
        '~'*[!A-Za-z0-9._-]* | [!~]*) _path=${PWD%/}/$1 ;;
        *)
            eval "_path=$_first"
            [ "$_path" != "$_first" ] || fail "$1 is in the home of an unknown user."
            _path=$_path${1#"$_first"}
            ;;
    esac
}

set_variable() { # NAME VALUE
    if [ "$1" = PATH ]; then
        _script_path=$2
        PATH=$2:$PATH
    else
        export "$1=$2"
    fi
}

exists() { # PATTERN
    expand "$1"
    reply
    (
        IFS=
        for _match in "$_path" $_path; do [ ! -e "$_match" ] || printf yes; done
    )
}

receive() { # PATH SIZE: appends the next bytes of the payload
    if [ "$2" = 0 ]; then
        try touch "$1"
    else
        _said=$({ dd bs="$2" count=1 <&3 >>"$1"; } 2>&1) || fail "${_said%%?[0-9]+[0-9] records*}"
    fi
}

remove() { rm -rf "$@"; }

cloud_init_status() {
    reply
    if command -v cloud-init >/dev/null; then cloud-init status --long 2>&1; else echo 'status: absent'; fi
}

# Markers

keep_markers_in() { _markers=$1; }
find_marker() { _marker=${_markers:-${XDG_STATE_HOME:-$_home/.local/state}/handoff}/$1; }
make_marker_folder() { find_marker "$1"; (umask 077 && mkdir -p "${_marker%/*}") && [ -w "${_marker%/*}" ]; }

read_marker() {
    find_marker "$1"
    reply
    [ ! -e "$_marker" ] || cat "$_marker" || fail "$_marker cannot be read."
}

prepare_marker() {
    make_marker_folder "$1" ||
        fail "The marker for 'once' cannot be kept in ${_marker%/*}. Set XDG_STATE_HOME in the task's environment to a lasting folder that $(id -un) can write."
}

offer_marker() {
    make_marker_folder "$1" && (umask 077 && printf '%s\n' "$2" >"$_marker.$$") && mv -f "$_marker.$$" "$_marker"
}

write_marker() { offer_marker "$@" || fail "$_marker cannot be written."; }
write_marker_on_success() { _success_name=$1 _success_text=$2; }

# Scripts

change_folder() {
    expand "$1"
    cd "$_path" || fail "working_dir $_path is not a folder that can be entered."
}

place_script() { # SIZE SUFFIX [PATH]
    _path=$_work/script$2
    [ -z "$3" ] || expand "$3"
    try rm -f "$_path"
    (umask 077 && set -C && : >"$_path") || fail "script_path $_path cannot be written. Its folder must exist."
    _script=$_path
    trap 'rm -rf "$_work" "$_script"' EXIT
    receive "$_script" "$1"
    try chmod 700 "$_script"
}

# Output goes through pipes of our own: the script may reopen /dev/stderr, and may leave a child that holds them open.
# The token marks where the script's own output ends.
supervise() { # PROGRAM [ARGUMENT...]
    cat <"$_work/pipe1" >"$_work/stdout" 2>/dev/null &
    _reader1=$!
    cat <"$_work/pipe2" >"$_work/stderr" 2>/dev/null &
    _reader2=$!
    {
        (PATH=${_script_path-$PATH} && exec "$@" ${_script:+"$_script"} </dev/null >&4 2>&5 4>&- 5>&-)
        _status=$?
        [ -z "$_script" ] || rm -f "$_script"
        [ "$_status" != 0 ] || [ -z "$_success_name" ] || write_marker "$_success_name" "$_success_text"
        drain "$_reader1" stdout >&4
        drain "$_reader2" stderr >&5
    } 4>"$_work/pipe1" 5>"$_work/pipe2"
    echo "$_status" >"$_work/status"
}

drain() { # READER FILE
    (printf '%s' "$_token-end")
    while kill -0 "$1" && ! LC_ALL=C grep -qF "$_token-end" "$_work/$2"; do sleep 0.01 || sleep 1; done
}

prepare_run() {
    exec 3<&-
    try rm "$_work/request" "$_work/program"
    try mkfifo "$_work/pipe1" "$_work/pipe2"
    # The end of a terminal session would hang up on what the script leaves running.
    [ ! -t 1 ] || trap '' HUP
}

run() { # PROGRAM [ARGUMENT...]
    prepare_run
    supervise "$@"
    report "$_work" '' 0 0
}

launch() { # PROGRAM [ARGUMENT...]: replies with the first two arguments of `report`
    prepare_run
    trap - EXIT
    (supervise "$@") </dev/null >/dev/null 2>&1 &
    reply && printf '%s' "$_work"
    reply && printf '%s' "$!"
}

report() { # FOLDER PROCESS STDOUT_OFFSET STDERR_OFFSET: replies with the status (or "running"), stdout and stderr
    reply
    if [ ! -s "$1/status" ] && kill -0 "$2" 2>/dev/null; then _status=running; else _status=$(cat "$1/status"); fi
    printf '%s' "$_status"
    reply && tail -c "+$(($3 + 1))" "$1/stdout"
    reply && tail -c "+$(($4 + 1))" "$1/stderr"
    [ "$_status" = running ] || rm -rf "$1"
}

# Files

locate() { # PATH: replies with its absolute form, and with whether it holds anything
    expand "$1"
    reply && printf '%s' "$_path"
    reply && ls -A "$_path/" 2>/dev/null | head -n 1
}

# Replies with a line for each path: its kind and, for a link, where it leads. Then, for the files among them: their
# long listing, their digests, and the names of those that have the wanted owner and group.
inspect() { # OWNER GROUP PATH...
    _owner=$1 _group=$2
    shift 2
    reply
    for _path do
        shift
        if [ -d "$_path" ]; then _kind=folder
        elif [ ! -e "$_path" ]; then _kind=missing
        elif [ ! -f "$_path" ]; then _kind=special
        elif [ ! -r "$_path" ]; then _kind=unreadable
        else _kind=file && set -- "$@" "$_path"
        fi
        if [ -h "$_path" ]; then printf '%s %s\n' "$_kind" "$(readlink -f "$_path")"; else echo "$_kind"; fi
    done
    reply && [ $# != 0 ] && LC_ALL=C ls -ldnL "$@"
    reply && [ $# != 0 ] && if command -v sha256sum >/dev/null; then sha256sum "$@"; else cksum "$@"; fi
    reply && [ $# != 0 ] && find -H "$@" ${_owner:+-user "$_owner"} ${_group:+-group "$_group"} -print 2>/dev/null
}

read_file() { reply && cat "$1"; }

make_folders() { try mkdir -p "$@"; }
remove_empty_folders() { rmdir "$@"; }

make_stages() {
    try mkdir -m 700 "$@"
    for _stage do
        # What a cut connection left behind, once it is a day old.
        set -- "${_stage%-*}"-*
        [ $# = 1 ] || find "$@" -prune -mtime +0 -exec rm -rf {} +
    done
}

limit_new_modes() { umask go-w; }
set_mode() { try chmod "$@"; }
set_owner() { try chown "$@"; }
set_group() { try chgrp "$@"; }

keep_owner() { # UID GID PATH...: as far as this user may
    _owner=$1 _group=$2
    shift 2
    chown "$_owner:$_group" "$@" || chgrp "$_group" "$@"
}

move_into() { # FOLDER PATH...
    _folder=$1
    shift
    try mv -f "$@" "$_folder/"
}
