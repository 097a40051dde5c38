---
# For the deploy and destroy playbooks.

# Each step waits for its own login.
handoff_wait: false
