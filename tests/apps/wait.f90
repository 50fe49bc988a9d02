! Waits for one request, and reports the checkpoint.
program wait
  use ueguard
  implicit none
  integer :: status

  print '(a)', 'waiting'
  flush (6)
  do while (.not. ueguard_checkpoint_requested())
    call sleep(1)
  end do
  status = ueguard_checkpoint_done(UEGUARD_CONTINUE)
  print '(a, i0, a, l1)', 'saved: ', status, ', still requested: ', ueguard_checkpoint_requested()
end program
