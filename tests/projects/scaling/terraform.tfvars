members = { stays = "1", goes = "1", "is replaced" = "1" }
