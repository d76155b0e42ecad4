# The strongest baseline that sees only the score.
title: Multicalibrator, no groups
corrector: ${method.multicalibrator.corrector}
sees_groups: false
main: false
audited: false
