---
note_word: from the file
