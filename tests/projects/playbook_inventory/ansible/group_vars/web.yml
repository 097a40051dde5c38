---
tier: front end
