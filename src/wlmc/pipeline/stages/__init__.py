"""One module for each rule. Its ``run`` takes the rule's files, then its settings by keyword."""
