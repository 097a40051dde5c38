---
# A pull request gets the plan's summary as a comment. A push to main is planned, waits for a reviewer of the
# environment `production`, and then deploys exactly that plan. The record beside the state lets one deployment run at a
# time, and lets any runner go on with one that has failed.
# The runners have Terraform, Ansible, the collection and gh. The plan holds secrets, so keep the repository private.
name: Deploy

"on":
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  plan:
    runs-on: self-hosted
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v4
      - run: >-
          ansible-playbook site.yml -e handoff_plan_only=true
          -e handoff_save_plan=shop.tfplan -e handoff_save_summary=plan.md
      - run: cat plan.md >> "$GITHUB_STEP_SUMMARY"
      - if: github.event_name == 'pull_request'
        run: gh pr comment "$NUMBER" --body-file plan.md --edit-last --create-if-none
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
      - if: github.event_name == 'push'
        uses: actions/upload-artifact@v4
        with: {name: plan, path: shop.tfplan, retention-days: 3}

  deploy:
    if: github.event_name == 'push'
    needs: plan
    environment: production
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: {name: plan}
      - run: ansible-playbook site.yml -e handoff_plan_file=shop.tfplan
