"""A project of 200 files of which 10 hold provisioners, beside those 10 alone."""

from functools import partial

from benchmarks.measure import Ratio, medians
from support.command import handoff_terraform
from support.steps import write_tree

MACHINE = """
variable "greeting_N" { default = "hello" }
resource "aws_instance" "web_N" {
  count = 2
  connection { host = self.private_ip }
  provisioner "remote-exec" {
    inline = ["echo ${var.greeting_N} ${count.index}", "echo ${aws_instance.web_0[0].private_ip}"]
  }
}
"""
OTHER = """
variable "port_N_M" { default = 443 }
resource "aws_security_group" "rules_N_M" {
  name = "rules-${path.module}"
  tags = { Name = "web", Ports = join(",", [for port in range(3) : var.port_N_M + port]) }
}
"""


def measure(folder, options):
    few = {f"machine{number}.tf": MACHINE.replace("_N", f"_{number}") for number in range(10)}
    rest = {f"other{n}.tf": "".join(OTHER.replace("_N_M", f"_{n}_{m}") for m in range(10)) for n in range(190)}
    write_tree(folder / "few", few)
    write_tree(folder / "all", few | rest)

    def convert(name):
        assert "Converted 10 of 10" in handoff_terraform("convert", folder / name).stdout

    yield Ratio(
        "convert 200 files / the 10 that hold provisioners",
        *medians(partial(convert, "all"), partial(convert, "few")),
        2,
    )
