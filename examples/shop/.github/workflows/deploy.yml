---
# Plan, wait for a reviewer of the environment `production`, then deploy exactly that plan.
# The runners have Terraform, Ansible and the collection. The plan holds secrets, so keep the repository private.
# With several runners, give them one folder as handoff_progress_path, so that a new plan knows what the last left sick.
name: Deploy

"on":
  push:
    branches: [main]

concurrency: production

jobs:
  plan:
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
      - run: >-
          ansible-playbook handoff.terraform.plan
          -e handoff_save_plan=shop.tfplan -e handoff_save_summary="$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        with: {name: plan, path: shop.tfplan, retention-days: 3}

  deploy:
    needs: plan
    environment: production
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: {name: plan}
      - run: ansible-playbook site.yml -e handoff_plan_file=shop.tfplan
