---
note_word: overridden
