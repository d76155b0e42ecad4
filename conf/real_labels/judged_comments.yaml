title: Judged comments
reader: {_target_: wlmc.pipeline.real_labels.readers.judged_comments}
downloads:
  - url: https://raw.githubusercontent.com/SprocketLab/CARE/72f5b29a822d9934d31777c10a5c38369884c9dc/data/binary/civilcomments.csv
    sha256: f36d38c94ddb12d8d001efc61f8ca200e0b62fbb7952f99a4123f64829cfc453
  - url: https://raw.githubusercontent.com/SprocketLab/CARE/72f5b29a822d9934d31777c10a5c38369884c9dc/judge_outputs/gaussian_mixture/civilcomments/Llama-3.1-8B-Instruct.csv
    sha256: 7089cb1a5408b54f0d380d14fe7f165849d7f057f9b647337c12b691849e2d5b
  - url: https://raw.githubusercontent.com/SprocketLab/CARE/72f5b29a822d9934d31777c10a5c38369884c9dc/judge_outputs/gaussian_mixture/civilcomments/Mistral-7B-Instruct-v0.3.csv
    sha256: 2fbe9d8b8682bac781d9742c6d851353d04fd681ee0f250221391bc614685b2b
  - url: https://raw.githubusercontent.com/SprocketLab/CARE/72f5b29a822d9934d31777c10a5c38369884c9dc/judge_outputs/gaussian_mixture/civilcomments/Qwen2.5-14B-Instruct.csv
    sha256: 1328b67c272f772d427366c6423a1ded5b864c24ef8a6c2e5872233ecd62e843
  - url: https://raw.githubusercontent.com/SprocketLab/CARE/72f5b29a822d9934d31777c10a5c38369884c9dc/judge_outputs/gaussian_mixture/civilcomments/gemma-2-9b-it.csv
    sha256: eb67ca17f97de5017afb9be20fbd944061ec0a2a6d817feef9b4746da3269b84
