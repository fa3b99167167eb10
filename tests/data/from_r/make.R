# Writes the files beside it: Rscript make.R
trials <- data.frame(
  who = rep(c("Zoë", "b b"), each = 2), t = rep(1:2, 2), pick = factor(c("a", "b", "a", "a")),
  win = c(1, 0, 0, 1), age = c(NA, NA, 30L, 30L), day = as.Date("2020-03-01") + 0:3,
  at = as.POSIXct("2020-03-01 10:00:00", tz = "Europe/Berlin") + 60 * c(0, 2, 1, 3)
)
pilot <- trials[1:2, ]
save(trials, file = "one.rda")
save(trials, pilot, file = "two.RData")
saveRDS(structure(trials, class = c("tbl_df", "tbl", "data.frame")), "tibble.rds")
saveRDS(list(N = 4L, who = c(1L, 1L, 2L, 2L), t = 1:4, pick = trials$pick, win = trials$win,
             age = c(20, 30)), "list.rds")
write.table(trials[1:5], "spaces.txt")
write.table(trials[1:5], "commas.csv", sep = ",")
write.table(trials[1:5], "tabs.tsv", sep = "\t", quote = FALSE)
write.csv2(trials[1:5], "semicolons.csv")
