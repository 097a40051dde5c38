---
handoff_serial: 1
handoff_cloud_init: false
