# Prints the values in test_statistics.py, given library(geomorph). Written for geomorph 4.1.2 and RRPP 2.2.6.
shapes <- array(0, c(9, 3, 15))
for (s in 1:15) for (p in 1:9) for (d in 1:3)
  shapes[p, d, s] <- (1 + s / 10) * (sin(p * d + d^2) + 0.1 * sin(s^2 * p + d * s) + 0.06 * (s %% 3) * cos(p^2 + d)) + s * d
for (s in 1:15) shapes[, 1:2, s] <- shapes[, 1:2, s] %*% matrix(c(cos(s), sin(s), -sin(s), cos(s)), 2)
gpa <- gpagen(shapes, print.progress = FALSE)
pca <- gm.prcomp(gpa$coords)
data <- geomorph.data.frame(gpa, group = factor(1:15 %% 3))
show <- function(name, values) cat(name, signif(unname(unlist(values)), 7), "\n")
show("sizes", gpa$Csize[1:3])
show("deviations", pca$sdev[1:4])
show("scores", abs(pca$x[1:4, 1]))
show("distances", as.matrix(dist(two.d.array(gpa$coords)))[1, 2:4])
for (model in c(coords ~ group, coords ~ log(Csize)))
  show("test", anova(procD.lm(model, data = data, iter = 9999, print.progress = FALSE))$table[1, c("Rsq", "F", "Pr(>F)")])
means <- rowsum(two.d.array(gpa$coords), data$group) / 5
show("pairs", dist(means))
