name: gbrain
version: 0.13.0
description: Markdown pages that wire themselves into a cited graph.
