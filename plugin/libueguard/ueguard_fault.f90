! libueguard's fault calls for Fortran; see ueguard_fault(3). Give named arrays the TARGET attribute.
module ueguard_fault
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: error_unit
  implicit none
  private
  public :: ueguard_structure, ueguard_forget, ueguard_feature, ueguard_converging, ueguard_step
  public :: ueguard_result, ueguard_survive, ueguard_recovery

  type, bind(c), public :: ueguard_fault_t
    type(c_ptr) :: address
    integer(c_size_t) :: size
    type(c_ptr) :: structure, reason
  end type

  abstract interface
    integer(c_int) function ueguard_recovery(fault, context) bind(c)
      import
      type(ueguard_fault_t), intent(in) :: fault
      type(c_ptr), value :: context
    end function
  end interface

  interface ueguard_structure
    module procedure name_doubles, name_floats, name_complexes, name_ints, name_longs
  end interface

  interface ueguard_step
    subroutine step_in_time(done, total) bind(c, name="ueguard_step")
      import
      real(c_double), value :: done, total
    end subroutine
    module procedure step_by_count
  end interface

  interface
    subroutine ueguard_converging(distance, tolerance) bind(c)
      import
      real(c_double), value :: distance, tolerance
    end subroutine

    integer(c_int) function c_structure(name, address, count, size) bind(c, name="ueguard_structure")
      import
      character(kind=c_char), intent(in) :: name(*)
      type(c_ptr), value :: address
      integer(c_size_t), value :: count, size
    end function

    integer(c_int) function c_matrix(name, length) bind(c, name="ueguard_matrix")
      import
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: length
    end function

    subroutine c_forget(name) bind(c, name="ueguard_forget")
      import
      character(kind=c_char), intent(in) :: name(*)
    end subroutine

    integer(c_int) function c_feature(name, value) bind(c, name="ueguard_feature")
      import
      character(kind=c_char), intent(in) :: name(*)
      real(c_double), value :: value
    end function

    integer(c_int) function c_result(name, value, tolerance) bind(c, name="ueguard_result")
      import
      character(kind=c_char), intent(in) :: name(*)
      real(c_double), value :: value, tolerance
    end function

    integer(c_int) function c_survive(model, recover, context) bind(c, name="ueguard_survive")
      import
      character(kind=c_char), intent(in), optional :: model(*)
      type(c_funptr), value :: recover
      type(c_ptr), value :: context
    end function
  end interface

contains

  subroutine name_array(name, array, bits)
    character(*), intent(in) :: name
    type(*), target :: array(..)
    integer, intent(in) :: bits
    integer(c_int) :: status
    if (size(array, kind=c_size_t) == 0) then
      call ueguard_forget(name)
    else if (.not. is_contiguous(array)) then
      write (error_unit, '(3a)') 'libueguard: ', trim(name), ': a structure must be contiguous'
    else
      status = c_structure(trim(name)//c_null_char, c_loc(array), size(array, kind=c_size_t), &
                           int(bits/8, c_size_t))
      if (status == 0 .and. rank(array) == 2) then
        status = c_matrix(trim(name)//c_null_char, size(array, 1, kind=c_size_t))
      end if
    end if
  end subroutine

  subroutine name_doubles(name, array)
    character(*), intent(in) :: name
    real(c_double), target :: array(..)
    call name_array(name, array, storage_size(array))
  end subroutine

  subroutine name_floats(name, array)
    character(*), intent(in) :: name
    real(c_float), target :: array(..)
    call name_array(name, array, storage_size(array))
  end subroutine

  subroutine name_complexes(name, array)
    character(*), intent(in) :: name
    complex(c_double_complex), target :: array(..)
    call name_array(name, array, storage_size(array))
  end subroutine

  subroutine name_ints(name, array)
    character(*), intent(in) :: name
    integer(c_int32_t), target :: array(..)
    call name_array(name, array, storage_size(array))
  end subroutine

  subroutine name_longs(name, array)
    character(*), intent(in) :: name
    integer(c_int64_t), target :: array(..)
    call name_array(name, array, storage_size(array))
  end subroutine

  subroutine ueguard_forget(name)
    character(*), intent(in) :: name
    call c_forget(trim(name)//c_null_char)
  end subroutine

  subroutine ueguard_feature(name, value)
    character(*), intent(in) :: name
    real(c_double), intent(in) :: value
    integer(c_int) :: status
    status = c_feature(trim(name)//c_null_char, value)
  end subroutine

  subroutine step_by_count(done, total)
    integer, intent(in) :: done, total
    call step_in_time(real(done, c_double), real(total, c_double))
  end subroutine

  subroutine ueguard_result(name, value, tolerance)
    character(*), intent(in) :: name
    real(c_double), intent(in) :: value, tolerance
    integer(c_int) :: status
    status = c_result(trim(name)//c_null_char, value, tolerance)
  end subroutine

  subroutine ueguard_survive(model, recover)
    character(*), intent(in), optional :: model
    procedure(ueguard_recovery), optional :: recover
    type(c_funptr) :: recovery
    integer(c_int) :: status
    recovery = c_null_funptr
    if (present(recover)) recovery = c_funloc(recover)
    if (present(model)) then
      status = c_survive(trim(model)//c_null_char, recovery, c_null_ptr)
    else
      status = c_survive(recover=recovery, context=c_null_ptr)
    end if
  end subroutine

end module
