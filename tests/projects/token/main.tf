resource "terraform_data" "tool" {
  provisioner "local-exec" {
    command = "echo 'echo made >> out/runs; printf abc > out/token' > out/make-token"
  }
}

resource "terraform_data" "token" {
  depends_on = [terraform_data.tool]
  provisioner "local-exec" {
    command = "sh out/make-token"
  }
}

data "external" "token" {
  depends_on = [terraform_data.token]
  program    = ["sh", "-c", "token=$(cat out/token) && printf '{\"value\": \"%s\"}' $token"]
}

resource "terraform_data" "worker" {
  input = data.external.token.result.value
  provisioner "local-exec" {
    command = "echo joined with ${self.input} >> out/log"
  }
}
