name: hermes-lens
version: "1"
description: Records each call's billed usage and the sizes of its parts, never message text.
