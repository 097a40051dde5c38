# Right only with -parallelism=1. Terraform takes the instances in any order, so the log is sorted.
resource "terraform_data" "database" {
  for_each = toset(["a", "b", "c"])
  provisioner "local-exec" {
    command = "echo create ${each.key} > job.sql"
  }
  provisioner "local-exec" {
    command = "cat job.sql >> out/log && sort -o out/log out/log"
  }
}
