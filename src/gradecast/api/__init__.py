"""One function per job: files or tables in, a frozen result out. `gradecast` exports them."""
