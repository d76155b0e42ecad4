title: Product pairs
reader: {_target_: wlmc.pipeline.real_labels.readers.product_pairs}
downloads:
  - url: https://raw.githubusercontent.com/zhydhkcws/crowd_truth_infer/8d216471071f09b9e474ee19f8d692447f982f88/datasets/d_jn-product/truth.csv
    sha256: 9a5757c726ef1a32b05f6a675924c483b24d602c61b1a2d087ab3d84f90b3766
  - url: https://raw.githubusercontent.com/zhydhkcws/crowd_truth_infer/8d216471071f09b9e474ee19f8d692447f982f88/datasets/d_jn-product/answer.csv
    sha256: ca69e3f2cba3d6f9c3b3ecc2f8d2a81afcd747d0b91aa5ab18608a5715e26adc
  - url: https://raw.githubusercontent.com/zhydhkcws/crowd_truth_infer/8d216471071f09b9e474ee19f8d692447f982f88/datasets/d_jn-product/data_product
    sha256: 647605cba6cbe2a6f65c86452028495c8ae44a8becfb73d51d67bb11e4462a4d
