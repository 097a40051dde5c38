---
# Only the lab needs these. The attachments of a real cloud are held already.
handoff_hold: [terraform_data.attachment]
handoff_cloud_init: false
