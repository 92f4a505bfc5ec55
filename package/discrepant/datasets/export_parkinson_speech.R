# Writes parkinson_speech.csv.gz into the working directory, from R's modeldata package.
speech <- as.data.frame(modeldata::pd_speech)
features <- setdiff(names(speech), c("class", "gender"))
file <- gzfile("parkinson_speech.csv.gz", "w", compression = 9)
utils::write.csv(speech[c("class", "gender", features)], file, row.names = FALSE, quote = FALSE)
close(file)
