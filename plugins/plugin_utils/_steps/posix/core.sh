# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
#
# The verbs that every request may need. A request to a POSIX machine is the files of this folder, followed by calls of
# their functions. windows.ps1 has the same verbs for PowerShell.
#
# The command in dialects.py sets $_token, which frames the replies, and $_base, which starts the name of every
# temporary folder of the task. If a payload follows on standard input, $_dd is the command that reads it.
#
# Variables start with an underscore, so that none is mistaken for part of a script's environment. Starting a process
# costs more than anything else here, so the usual paths keep to the shell's own commands.
#
# Some variables are set by the other files, or by the command that starts the request.
# shellcheck shell=sh disable=SC2154

_home=$HOME
_login_folder=${PWD%/}
_newline='
'

trap tidy EXIT
trap 'exit 1' HUP INT PIPE TERM
# The end of a terminal session would hang up on all that is left running.
[ ! -t 1 ] || trap '' HUP

tidy() {
    [ -z "$_work" ] || rm -rf "$_work" ${_script:+"$_script"}
    remove_stages
    release_lock
}

# Replies

reply() { printf '\n%s %s\n' "$_token" "${1:-reply}"; }

# Ends the request. Ansible reads no reply before it has sent everything, so the rest of the payload is read first.
leave() { # STATUS
    [ -z "$_dd" ] || cat >/dev/null
    exit "$1"
}

finish() { reply end && leave 0; }
fail() { reply error && printf '%s' "$1"; leave 1; }
stop() { reply stop && printf '%s %s' "$1" "$2" && finish; } # REASON DETAIL: the controller decides how to go on
try() { _said=$("$@" 2>&1) || fail "$_said"; }

# Paths and variables

# Sets $_path to the absolute form of a path that a user wrote.
expand() {
    _first=${1%%/*}
    # shellcheck disable=SC2016  # These are the user's words, not yet expanded.
    case $_first in
        '') _path=$1 ;;
        '~' | '$HOME' | '${HOME}') _path=$_home${1#"$_first"} ;;
        '~'*[!A-Za-z0-9._-]* | [!~]*) _path=$_login_folder/$1 ;;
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

# Each system has its own limit on the size of the environment. Beyond it, no program starts.
check_environment() { # MESSAGE
    (exec cat /dev/null) 2>/dev/null || fail "$1"
}

# Data

# In OpenBSD's and Android's shells printf is a program, whose arguments other users could read.
case ${KSH_VERSION-} in
    *' KSH '*) unescape() { print -n -- "$1"; } ;;
    *) unescape() { LC_ALL=C printf %b "$1"; } ;;
esac

# The two forms of the verb `append`. An empty path stands for the script.
append_escaped() { # PATH TEXT
    unescape "$2" >>"${1:-$_script}" || fail "${1:-$_script} cannot be written. See whether the disk is full."
}

append_payload() { # PATH BLOCK_SIZE BLOCKS
    set -- "${1:-$_script}" "$2" "$3"
    _said=$({ LC_ALL=C $_dd bs="$2" count="$3" >>"$1"; } 2>&1) || fail "${_said%%"$_newline"*}"
    # A cut connection looks like the end of the input.
    case $_said in *"$3+0 records in"*) ;; *) fail "Only a part of $1 arrived." ;; esac
}

remove() { rm -rf "$@"; }

# Work that outlasts a request

# Sets $_self to the ID of this process. In a subshell, $$ is still that of the first shell.
find_self() { _self=$(exec /bin/sh -c 'echo $PPID'); }

# Runs the command in a process of its own, which shares the lock. Sets $_detached to its ID.
detach() { # COMMAND...
    _detached=$( (
        exec </dev/null 2>/dev/null
        find_self
        hold_lock "$_self"
        echo "$_self"
        exec >/dev/null
        "$@"
    ) &)
}

# A later request removes the path. If none does in time, the controller is gone, and the status is false.
await_removal() { # PATH SECONDS
    _left=$2
    while [ -e "$1" ]; do
        [ $((_left -= 1)) -ge 0 ] || return 1
        sleep 1
    done
}

cloud_init_status() {
    reply
    if command -v cloud-init >/dev/null; then cloud-init status --long 2>&1; else echo 'status: absent'; fi
}
