#!/bin/sh
record install-habitat "$@"
cp /opt/stand_ins/hab /usr/local/bin
