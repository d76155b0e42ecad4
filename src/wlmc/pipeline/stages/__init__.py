"""One module for each rule, whose ``run`` writes a job's files into the folder that it is given."""
