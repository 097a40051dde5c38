#!/bin/sh
if command -v chef-client > /dev/null; then echo installed; fi
if [ -s "$CHEF_FOLDER/client.pem" ]; then echo registered; fi
