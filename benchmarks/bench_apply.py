"""An `apply` task that finds nothing to change, beside `terraform plan`, with the AWS provider against moto."""

from functools import partial

from benchmarks.measure import Ratio, medians
from support.front_door import Ansible
from support.moto import serve_moto
from support.terraform import Terraform

MAIN = """
provider "aws" { region = "eu-west-1" }
resource "aws_vpc" "main" { cidr_block = "127.20.0.0/16" }
resource "aws_subnet" "each" {
  count      = 10
  vpc_id     = aws_vpc.main.id
  cidr_block = cidrsubnet(aws_vpc.main.cidr_block, 8, count.index)
}
output "subnets" { value = aws_subnet.each[*].id }
"""


def measure(folder, options):
    rounds = 3 if options.quick else 7
    with serve_moto(folder) as moto:
        terraform = Terraform(folder, providers=["aws"], env={"AWS_ENDPOINT_URL": moto})
        ansible = Ansible("default", folder)
        ansible.env |= terraform.env
        ansible.write("main.tf", MAIN)
        task = {"name": "Apply", "handoff.terraform.apply": {"project_path": ".", "binary_path": str(terraform.binary)}}
        assert [ansible.tasks([task]).result("Apply")["changed"] for _ in range(3)][::2] == [True, False]
        playbooks = (partial(ansible.tasks, [each]) for each in (task, {"ansible.builtin.debug": {}}))
        whole, start_up, plan = medians(*playbooks, partial(terraform.run, "plan"), rounds=rounds)
    yield Ratio("apply with no change, less Ansible's start-up / terraform plan", whole - start_up, plan, 1.15)
