# A reference: the most that WLMC could do.
title: WLMC, clean labels
corrector: ${method.wlmc.corrector}
labels: clean
main: false
audited: false
