title: Diabetes
reader: {_target_: wlmc.pipeline.real_labels.readers.diabetes}
bundled: data/bundled/nhanes
