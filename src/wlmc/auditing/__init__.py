"""Is something wrong, for whom, and would that change if the assumptions were a little off?"""
