#!/bin/bash
echo {two,three} >> log
