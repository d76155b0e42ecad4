# A reference: weak labels used as if they were true.
title: WLMC, face value
corrector: ${method.wlmc.corrector}
labels: face_value
main: false
audited: false
