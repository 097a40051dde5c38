# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
#
# The verbs that run a program. Its script and its output are in the private folder $_work.
#
# Some variables are set by the other files, or by the command that starts the request.
# shellcheck shell=sh disable=SC2154

change_folder() { # PATH
    expand "$1"
    cd "$_path" || fail "working_dir $_path is not a folder that can be entered."
}

make_work_folder() {
    [ -z "$_work" ] || return 0
    try mkdir -m 700 "$_base-$$"
    _work=$_base-$$
}

# Makes an empty script. An `append` with no path fills it.
place_script() { # SUFFIX PATH
    make_work_folder
    if [ -z "$2" ]; then
        _script=$_work/script$1
    else
        expand "$2"
        try rm -f "$_path"
        (umask 077 && set -C && : >"$_path") || fail "script_path $_path cannot be written. Its folder must exist."
        _script=$_path
    fi
}

write_marker_on_success() { _success_name=$1 _success_text=$2; }
pass_lock_on_success() { _lock_seconds=$1; }

prepare_run() {
    make_work_folder
    try mkfifo "$_work/stdout-pipe" "$_work/stderr-pipe"
}

# Output goes through pipes of our own, since the program may reopen /dev/stderr, and may leave a child that holds them
# open. When the disk is full the rest is thrown away, so that the program is not killed halfway.
collect() { # STREAM
    exec >/dev/null 2>&1 <"$_work/$1-pipe" 6<&0
    cat >"$_work/$1" || { cat <&6 & }
}

await_collector() { # PID STREAM
    # It usually needs only a turn on the processor, and an empty subshell is the cheapest way to give it one.
    for _turn in 1 2 3; do
        kill -0 "$1" 2>/dev/null || return 0
        (:)
    done
    while kill -0 "$1" 2>/dev/null && [ -d "$_work" ] && ! LC_ALL=C grep -qsF "$_token-end" "$_work/$2"; do
        kill -0 "$1" 2>/dev/null || break
        sleep 0.01 2>/dev/null || sleep 1
    done
}

# Sets $_status to the exit status, followed by "-unrecorded" if the marker could not be written.
supervise() { # PROGRAM [ARGUMENT...]
    collect stdout &
    _stdout_collector=$!
    collect stderr &
    _stderr_collector=$!
    exec 4>"$_work/stdout-pipe" 5>"$_work/stderr-pipe"
    # A script may start itself again, as with sudo. The collectors get ready meanwhile.
    [ -z "$_script" ] || chmod 700 "$_script" 2>&5
    (
        # The program holds the lock too, in case this shell is killed before it.
        [ -z "$_lock" ] || { find_self && hold_lock "$_self"; }
        PATH=${_script_path-$PATH}
        exec "$@" ${_script:+"$_script"} </dev/null >&4 2>&5 4>&- 5>&-
    )
    _status=$?
    if [ "$_status" = 0 ] && [ -n "$_success_name" ]; then
        offer_marker "$_success_name" "$_success_text" || _status=0-unrecorded
    fi
    # This marks where the program's own output ends. Output without it is not whole.
    trap '' PIPE
    printf '%s' "$_token-end" >&4
    printf '%s' "$_token-end" >&5
    trap 'exit 1' PIPE
    exec 4>&- 5>&-
    await_collector "$_stdout_collector" stdout
    await_collector "$_stderr_collector" stderr
    if [ "$_status" = 0 ] && [ -n "$_lock_seconds" ]; then pass_lock_on "$_lock_seconds"; fi
}

run() { # PROGRAM [ARGUMENT...]: replies with the status, stdout and stderr
    prepare_run
    supervise "$@"
    reply && printf '%s' "$_status"
    # One cat prints both streams, with the frame of the second between them.
    reply && reply | cat "$_work/stdout" - "$_work/stderr"
}

launch() { # SECONDS PROGRAM [ARGUMENT...]: replies with the first two arguments of `report`
    prepare_run
    detach supervise_detached "$@"
    reply && printf '%s' "$_work"
    reply && printf '%s' "$_detached"
    _work='' _lock=''
}

supervise_detached() { # SECONDS PROGRAM [ARGUMENT...]
    trap tidy EXIT
    trap 'exit 1' TERM
    _seconds=$1
    shift
    supervise "$@"
    rm -f "$_script"
    _script=
    release_lock
    # The status is in the name, since a full disk still has room for an empty file.
    true >"$_work/status-$_status" && await_removal "$_work" "$_seconds"
    exit
}

report() { # FOLDER PID STDOUT_OFFSET STDERR_OFFSET: replies as `run` does. The status may be "running", or empty
    _status=
    ! find_birth "$2" || _status=running
    for _file in "$1"/status-*; do [ ! -e "$_file" ] || _status=${_file##*/status-}; done
    reply && printf '%s' "$_status"
    reply && tail -c "+$(($3 + 1))" "$1/stdout"
    reply && tail -c "+$(($4 + 1))" "$1/stderr"
    [ "$_status" = running ] || rm -rf "$1"
}
