# Allows for errors that vary by row, as the library does by default. It is not told where they do.
title: Multicalibrator, variation 2
corrector: ${method.multicalibrator.corrector}
variation: 2
main: false
