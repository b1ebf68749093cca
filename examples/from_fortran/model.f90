! A Fortran model that owns its arrays, and calls a diffusion routine written with fuse, block by block.
program model
  use, intrinsic :: iso_c_binding, only: c_double, c_int
  implicit none

  interface
    integer(c_int) function diffuse_block(ncol, nproma, nlev, dt, dz, diffusivity, temperature) bind(C)
      import :: c_double, c_int
      integer(c_int), value :: ncol, nproma, nlev
      real(c_double), value :: dt
      real(c_double), intent(in) :: dz(nproma, nlev), diffusivity(nproma, nlev + 1)
      real(c_double), intent(inout) :: temperature(nproma, nlev)
    end function
  end interface

  ! The last block is not full.
  integer, parameter :: columns = 1003, nproma = 32, nlev = 21, nblocks = (columns + nproma - 1) / nproma
  real(c_double), parameter :: dt = 600
  real(c_double), allocatable, dimension(:, :, :) :: dz, diffusivity, old, temperature, upward, error
  integer :: i, k, b, failures

  allocate (dz(nproma, nlev, nblocks), old(nproma, nlev, nblocks))
  allocate (diffusivity(nproma, nlev + 1, nblocks), upward(nproma, nlev + 1, nblocks))

  ! Level 1 is the top.
  do concurrent(i = 1:nproma, k = 1:nlev, b = 1:nblocks)
    dz(i, k, b) = 20 + 5 * (nlev - k) + i + b
    old(i, k, b) = 250 + 2 * k + 5 * sin(0.7_c_double * k + i + 0.3_c_double * b)
  end do
  do concurrent(i = 1:nproma, k = 1:nlev + 1, b = 1:nblocks)
    diffusivity(i, k, b) = 0.1_c_double * k + 0.01_c_double * (i + b)
  end do

  temperature = old
  failures = 0
  !$omp parallel do reduction(+:failures)
  do b = 1, nblocks
    failures = failures + diffuse_block(min(nproma, columns - (b - 1) * nproma), nproma, nlev, dt, &
                                        dz(:, :, b), diffusivity(:, :, b), temperature(:, :, b))
  end do
  if (failures /= 0) error stop "the routine failed"

  ! Nothing flows in the unused columns of the last block, which must be as they were.
  upward = 0
  do k = 2, nlev
    upward(:, k, :) = -diffusivity(:, k, :) * (temperature(:, k - 1, :) - temperature(:, k, :)) &
                      / ((dz(:, k - 1, :) + dz(:, k, :)) / 2)
  end do
  upward(columns - (nblocks - 1) * nproma + 1:, :, nblocks) = 0
  error = abs(temperature - old - dt * (upward(:, 2:, :) - upward(:, :nlev, :)) / dz)

  print "(a, f6.3, a)", "The largest change is ", maxval(abs(temperature - old)), " K."
  print "(a, es8.1, a)", "It meets the model's own equation to ", maxval(error), " K."
  if (.not. all(error < 1e-10_c_double)) error stop "the result is wrong"
end program
