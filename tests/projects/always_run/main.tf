# These differ in every plan, and yet each apply replaces them only once.
resource "null_resource" "build" {
  triggers = { always = timestamp() }
  provisioner "local-exec" {
    command = "echo built >> out/log"
  }
}

data "external" "builds" {
  depends_on = [null_resource.build]
  program    = ["sh", "-c", "printf '{\"count\": \"%s\"}' $(grep -c built out/log)"]
}

resource "terraform_data" "upload" {
  triggers_replace = null_resource.build.id
  provisioner "local-exec" {
    command = "echo uploaded build ${data.external.builds.result.count} >> out/log"
  }
}

output "builds" { value = data.external.builds.result.count }
output "constant" { value = "same" }
