module-path: [root]
