! A Fortran model that owns its arrays, and calls a diffusion routine written with fuse.
program model
  use, intrinsic :: iso_c_binding, only: c_double, c_int
  implicit none

  interface
    integer(c_int) function diffuse_columns(ncol, nlev, dt, dz, diffusivity, temperature) bind(C)
      import :: c_double, c_int
      integer(c_int), value :: ncol, nlev
      real(c_double), value :: dt
      real(c_double), intent(in) :: dz(ncol, nlev), diffusivity(ncol, nlev + 1)
      real(c_double), intent(inout) :: temperature(ncol, nlev)
    end function
  end interface

  integer, parameter :: ncol = 37, nlev = 21
  real(c_double), parameter :: dt = 600
  real(c_double) :: dz(ncol, nlev), diffusivity(ncol, nlev + 1), old(ncol, nlev), temperature(ncol, nlev)
  real(c_double) :: upward(ncol, nlev + 1), residual
  integer :: i, k

  ! Level 1 is the top.
  do concurrent(i = 1:ncol, k = 1:nlev)
    dz(i, k) = 20 + 5 * (nlev - k) + i
    old(i, k) = 250 + 2 * k + 5 * sin(0.7_c_double * k + i)
  end do
  do concurrent(i = 1:ncol, k = 1:nlev + 1)
    diffusivity(i, k) = 0.1_c_double * k + 0.01_c_double * i
  end do

  temperature = old
  if (diffuse_columns(ncol, nlev, dt, dz, diffusivity, temperature) /= 0) error stop "the routine failed"

  upward = 0
  do k = 2, nlev
    upward(:, k) = -diffusivity(:, k) * (temperature(:, k - 1) - temperature(:, k)) / ((dz(:, k - 1) + dz(:, k)) / 2)
  end do
  residual = maxval(abs(temperature - old - dt * (upward(:, 2:) - upward(:, :nlev)) / dz))

  print "(a, f6.3, a)", "The largest change is ", maxval(abs(temperature - old)), " K."
  print "(a, es8.1, a)", "It meets the model's own equation to ", residual, " K."
  if (.not. residual < 1e-10_c_double) error stop "the result is wrong"
end program
