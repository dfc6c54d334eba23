name: hermes-lens
version: "2"
description: Records each call's billed usage, and guards caps on spend. It keeps no message text.
