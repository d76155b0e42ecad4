title: CIFAR-10
reader: {_target_: wlmc.pipeline.real_labels.class_readers.cifar10}
downloads:
  - url: https://raw.githubusercontent.com/cleanlab/label-errors/6d5d6b31a13216290afc40e5c6319399c4d15c06/cross_validated_predicted_probabilities/cifar10_test_set_pyx.npy
    sha256: c445b25cee680e3919b4bd81d230a5c7c2179ed556609d84e000ee046bb44b49
  - url: https://raw.githubusercontent.com/cleanlab/label-errors/6d5d6b31a13216290afc40e5c6319399c4d15c06/original_test_labels/cifar10_test_set_original_labels.npy
    sha256: 8fba587d5b11011df52b2a20eb4a272eeaf20c2d162554059f714d4b78d23aed
  - url: https://raw.githubusercontent.com/jcpeterson/cifar-10h/48da312b193b82e6939ec20f23d1f09cbdd849c8/data/cifar10h-counts.npy
    sha256: 9b36b4550349af56c79083356312eb4af856cc5fd3caf1f669d40b9d0bbb69ff
