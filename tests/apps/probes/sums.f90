! Adds a matrix to a vector eight times, through each call of the Fortran module.
module sums_recovery
  use, intrinsic :: iso_c_binding
  use ueguard_fault
  implicit none
contains
  integer(c_int) function give_up(fault, context) bind(c)
    type(ueguard_fault_t), intent(in) :: fault
    type(c_ptr), value :: context
    give_up = 0
    if (fault%size > 0 .and. .not. c_associated(context)) stop 42
  end function
end module

program sums
  use sums_recovery
  implicit none
  double precision, allocatable, target :: field(:), source(:, :)
  integer :: step
  allocate (field(2048), source(32, 64))
  field = 0
  source = 1
  call ueguard_survive(recover=give_up)
  call ueguard_structure('field', field)
  call ueguard_structure('source', source)
  call ueguard_feature('size', 2048d0)
  do step = 0, 7
    call ueguard_step(step, 8)
    field = field + reshape(source, [2048])
  end do
  call ueguard_result('total', sum(field), 1d-6)
  call ueguard_forget('field')
  print '(f0.1)', sum(field)
end program
