! libueguard for Fortran. It is installed as source, since each compiler has its own module format.
module ueguard
  use, intrinsic :: iso_c_binding, only: c_int
  implicit none
  private
  public :: ueguard_checkpoint_requested, ueguard_checkpoint_done

  integer(c_int), parameter, public :: UEGUARD_CONTINUE = 0, UEGUARD_REQUEUE = 1

  interface
    integer(c_int) function requested() bind(c, name="ueguard_checkpoint_requested")
      import :: c_int
    end function

    integer(c_int) function ueguard_checkpoint_done(next) bind(c)
      import :: c_int
      integer(c_int), value :: next
    end function
  end interface

contains

  logical function ueguard_checkpoint_requested()
    ueguard_checkpoint_requested = requested() /= 0
  end function

end module
